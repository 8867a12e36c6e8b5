package osvtest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestTheServerEnforcesTheContract(t *testing.T) {
	const sound = `{"package":{"ecosystem":"npm","name":"@a/leaky"},"version":"1.0.0"}`
	server := osvtest.Load(t, osvtest.Dir(t,
		osvtest.Record{Ecosystem: model.NPM, Name: "@a/leaky", ID: "A", Fixed: "1.5.0"},
		osvtest.Record{Ecosystem: model.NPM, Name: "@a/leaky", ID: "B", Withdrawn: "2024-01-01T00:00:00Z"},
	))
	post := func(path, body string) string {
		answer, err := fetch.New("test").Bytes(t.Context(), fetch.Request{URL: server.URL + path, Body: []byte(body)})
		return fmt.Sprint(string(answer), err)
	}
	for _, c := range [][2]string{
		{sound, `[{"vulns":[{"id":"A","modified":"2024-01-01T00:00:00Z"}]}]`},
		{`{"package":{"purl":"pkg:npm/%40a/leaky@1.0.0"}}`, `"id":"A"`},
		{strings.Replace(sound, "leaky", "Leaky", 1), `"results":[{}]`},
		{strings.Replace(sound, "npm", "NPM", 1), "400 Bad"},
		{sound + `,{"package":{"purl":"pkg:npm/a@1.0.0"},"version":"1.0.0"}`, "400 Bad"},
		{strings.Repeat(sound+",", 1000) + sound, "400 Bad"},
	} {
		testkit.Contains(t, post("/v1/querybatch", `{"queries":[`+c[0]+`]}`), c[1])
	}
	testkit.Contains(t, post("/v1/query", sound), `"fixed":"1.5.0"`)
}
