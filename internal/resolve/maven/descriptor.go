package maven

import (
	"cmp"
)

// descriptor is what a dependency brings with it.
type descriptor struct {
	pom          *pom
	dependencies []*dependency
	relocation   *coordinates
	// gap is why the dependencies may be incomplete.
	gap             error
	hasRepositories bool
}

func (b *builder) describe(c coordinates) (*descriptor, error) {
	return b.descriptors.Try(c, func() (*descriptor, error) {
		p, err := b.load(c)
		if err != nil {
			return nil, err
		}
		d := &descriptor{pom: p.pom, relocation: p.relocation, gap: p.orphaned, hasRepositories: p.hasRepositories}
		if len(p.dependencies) > 0 {
			m := b.management(p)
			d.dependencies, d.gap = m.complete(p.dependencies), m.gap
		}
		return d, nil
	})
}

func (d *descriptor) movedTo(from coordinates) (coordinates, bool) {
	if d == nil || d.relocation == nil {
		return from, false
	}
	r := d.relocation
	to := coordinates{cmp.Or(r.group, from.group), cmp.Or(r.artifact, from.artifact), cmp.Or(r.version, from.version)}
	return to, to != from
}
