package native

import (
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestNPMRangesCoverPreReleases(t *testing.T) {
	for input, want := range map[[2]string]bool{
		{"<1.2.3", "1.2.2"}: true, {"<1.2.3", "1.2.3"}: false, {"<1.2.3", "1.2.3-rc.1"}: true, {"*", "1.0.0-a"}: true,
		{">=2.0.0 <3.0.0", "2.0.0-rc.1"}: false, {"<1.0.0 || >=2.0.0 <=3.0.0", "2.5.0-a"}: true, {"=1.0.0", "1.0.0-a"}: false,
	} {
		if npmCovers(input[0], input[1]) != want {
			t.Errorf("%q covers %s: want %t", input[0], input[1], want)
		}
	}
}

func TestComplaintHoldsNoLogin(t *testing.T) {
	testkit.Equal(t, complaint("reading\nhttps://token:x@registry.example/a/@v/list: 401").Error(), "reading https://registry.example/a/@v/list: 401")
}
