package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// command is one side of a comparison.
type command struct {
	name, dir string
	args, env []string
	// cold is a cache folder that is emptied before each run. A command without one gets a run to warm up.
	cold string
	// before prepares each run, and gives further variables for it.
	before func() []string
	// exits are the exit codes of a run that did its work.
	exits []int
	// count reads from the output how much was found, and fails if the work was not done.
	count func(output []byte) int
}

// figures are those of one run, or the medians of several.
type figures struct {
	name    string
	seconds float64
	mib     float64
	found   int
}

// compare runs the commands in turn, so that a change in the machine's load meets them all.
func (b *bench) compare(runs int, commands ...command) []figures {
	for _, c := range commands {
		if c.cold == "" {
			b.once(c)
		}
	}
	medians := make([]figures, len(commands))
	seconds, mib := make([][]float64, len(commands)), make([][]float64, len(commands))
	for run := range runs {
		for i, c := range commands {
			f := b.once(c)
			expect(run == 0 || f.found == medians[i].found, "%s found %d, then %d", c.name, medians[i].found, f.found)
			seconds[i], mib[i] = append(seconds[i], f.seconds), append(mib[i], f.mib)
			medians[i] = figures{c.name, median(seconds[i]), median(mib[i]), f.found}
		}
	}
	return medians
}

// once starts the command through GNU time: a direct child would inherit this large process's peak memory.
func (b *bench) once(c command) figures {
	if c.cold != "" {
		check(os.RemoveAll(c.cold))
	}
	if c.before != nil {
		c.env = slices.Concat(c.env, c.before())
	}
	peakFile := filepath.Join(b.work, "peak")
	output := must(os.Create(filepath.Join(b.work, "output")))
	defer output.Close()
	var complaints bytes.Buffer
	process := exec.Command("time", append([]string{"-q", "-f", "%M", "-o", peakFile}, c.args...)...)
	process.Dir, process.Env, process.Stdout, process.Stderr = c.dir, append(os.Environ(), c.env...), output, &complaints
	start := time.Now()
	err := process.Run()
	wall := time.Since(start)
	state := process.ProcessState
	expect(slices.Contains(c.exits, state.ExitCode()), "%s: %v: %.2000s", c.args, err, &complaints)
	if b.verbose {
		fmt.Fprintf(os.Stderr, "%.3f s wall, %.3f s processor: %s\n", wall.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), strings.Join(c.args, " "))
	}
	kib := must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(peakFile)))), 64))
	return figures{c.name, wall.Seconds(), kib / 1024, c.count(must(os.ReadFile(output.Name())))}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (f figures) wall() string {
	if f.seconds < 1 {
		return fmt.Sprintf("%.0f ms", f.seconds*1000)
	}
	return fmt.Sprintf("%.2f s", f.seconds)
}

func (f figures) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s, %.0f MiB (%d)", f.name, f.wall(), f.mib, f.found))
}

func printRow(cells ...string) {
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

// judge prints a row that has a target.
func judge(work string, ours figures, other, ratio, target string, met bool) {
	result := "**short**"
	if met {
		result = "met"
	}
	printRow(work, ours.String(), other, ratio, target, result)
}

func faster(work string, ours, peer figures, times float64) {
	speed := peer.seconds / ours.seconds
	judge(work, ours, peer.String(), fmt.Sprintf("%.1fx as fast", speed), fmt.Sprintf("%gx", times), speed >= times)
}

func within(work string, ours, other figures, times float64) {
	cost := ours.seconds / other.seconds
	judge(work, ours, other.String(), fmt.Sprintf("%.2fx the time", cost), fmt.Sprintf("at most %gx", times), cost <= times)
}
