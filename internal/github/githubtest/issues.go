package githubtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Issue is an issue or a pull request.
type Issue struct {
	Number                     int
	Author, Title, Body, State string
	PullRequest                bool
}

// Comment is a comment on the issue or pull request of that Number.
type Comment struct {
	ID, Number   int
	Author, Body string
}

type tracker struct {
	issues      []Issue
	comments    []Comment
	lastComment int
}

// AddIssue stores an issue or a pull request, open unless it says otherwise, and gives its number.
func (s *Server) AddIssue(issue Issue) int {
	defer s.lock()()
	return s.addIssue(issue).Number
}

// AddComment stores a comment.
func (s *Server) AddComment(number int, author, body string) {
	defer s.lock()()
	s.addComment(number, author, body)
}

// Issues gives an author's issues, oldest first.
func (s *Server) Issues(author string) []Issue {
	defer s.lock()()
	return where(s.issues, func(i Issue) bool { return i.Author == author && !i.PullRequest })
}

// Comments gives an author's comments, oldest first.
func (s *Server) Comments(author string) []Comment {
	defer s.lock()()
	return where(s.comments, func(c Comment) bool { return c.Author == author })
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func (t *tracker) addIssue(issue Issue) Issue {
	issue.Number, issue.State = len(t.issues)+1, cmp.Or(issue.State, "open")
	t.issues = append(t.issues, issue)
	return issue
}

func (t *tracker) addComment(number int, author, body string) Comment {
	t.lastComment++
	t.comments = append(t.comments, Comment{t.lastComment, number, author, body})
	return t.comments[len(t.comments)-1]
}

func account(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

// MarshalJSON gives the API's form.
func (i Issue) MarshalJSON() ([]byte, error) {
	form := object{"number": i.Number, "user": account(i.Author), "title": i.Title, "body": i.Body, "state": i.State}
	if i.PullRequest {
		form["pull_request"] = object{}
	}
	return json.Marshal(form)
}

// MarshalJSON gives the API's form.
func (c Comment) MarshalJSON() ([]byte, error) {
	return json.Marshal(object{"id": c.ID, "user": account(c.Author), "body": c.Body})
}

func (s *Server) issueRoutes() map[string]handler {
	return map[string]handler{
		"GET /issues":                    s.listIssues,
		"POST /issues":                   withDraft(s.createIssue),
		"PATCH /issues/{number}":         withDraft(s.editIssue),
		"GET /issues/{number}/comments":  s.listComments,
		"POST /issues/{number}/comments": withDraft(s.createComment),
		"PATCH /issues/comments/{id}":    withDraft(s.changeComment),
		"DELETE /issues/comments/{id}":   func(c call) (int, any) { return s.changeComment(c, draft{}) },
	}
}

type draft struct{ Title, Body, State string }

func invalid(message string) (int, any) {
	return http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{{"code": "custom", "message": message}}}
}

func withDraft(handle func(call, draft) (int, any)) handler {
	return func(c call) (int, any) {
		var d draft
		switch err := json.NewDecoder(c.Body).Decode(&d); {
		case err != nil:
			return refuse(http.StatusBadRequest, "Problems parsing JSON")
		case utf8.RuneCountInString(d.Body) > 65_536:
			return invalid("body is too long (maximum is 65536 characters)")
		case utf8.RuneCountInString(d.Title) > 256:
			return invalid("title is too long (maximum is 256 characters)")
		case !slices.Contains([]string{"", "open", "closed"}, d.State):
			return invalid("state is not valid")
		}
		return handle(c, d)
	}
}

func (t *tracker) issue(c call) *Issue {
	if number, _ := strconv.Atoi(c.PathValue("number")); number >= 1 && number <= len(t.issues) {
		return &t.issues[number-1]
	}
	return nil
}

func (t *tracker) listIssues(c call) (int, any) {
	state, creator := cmp.Or(c.URL.Query().Get("state"), "open"), c.URL.Query().Get("creator")
	issues := where(t.issues, func(i Issue) bool {
		return (state == "all" || state == i.State) && (creator == "" || creator == i.Author)
	})
	slices.Reverse(issues)
	return page(c, issues)
}

func (s *Server) createIssue(c call, d draft) (int, any) {
	switch {
	case s.settings.NoIssues:
		return refuse(http.StatusGone, "Issues are disabled for this repo")
	case d.Title == "":
		return invalid("title is missing")
	}
	return http.StatusCreated, s.addIssue(Issue{Author: c.login, Title: d.Title, Body: d.Body})
}

func (t *tracker) editIssue(c call, d draft) (int, any) {
	issue := t.issue(c)
	if issue == nil {
		return notFound()
	}
	issue.Title, issue.Body, issue.State = cmp.Or(d.Title, issue.Title), cmp.Or(d.Body, issue.Body), cmp.Or(d.State, issue.State)
	return http.StatusOK, issue
}

func (t *tracker) listComments(c call) (int, any) {
	issue := t.issue(c)
	if issue == nil {
		return notFound()
	}
	return page(c, where(t.comments, func(comment Comment) bool { return comment.Number == issue.Number }))
}

func (t *tracker) createComment(c call, d draft) (int, any) {
	issue := t.issue(c)
	if issue == nil {
		return notFound()
	}
	return http.StatusCreated, t.addComment(issue.Number, c.login, d.Body)
}

// changeComment lets a token with write access change anyone's comment, as GitHub does.
func (t *tracker) changeComment(c call, d draft) (int, any) {
	at := slices.IndexFunc(t.comments, func(comment Comment) bool { return strconv.Itoa(comment.ID) == c.PathValue("id") })
	switch {
	case at < 0:
		return notFound()
	case c.Method == http.MethodDelete:
		t.comments = slices.Delete(t.comments, at, at+1)
		return http.StatusNoContent, []byte{}
	}
	t.comments[at].Body = d.Body
	return http.StatusOK, t.comments[at]
}
