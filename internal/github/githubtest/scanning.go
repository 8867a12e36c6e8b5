package githubtest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// Alert is a code scanning alert on one ref. Rule, Path and Fingerprint are its identity within its category.
type Alert struct {
	Ref, Category           string
	Rule, Path, Fingerprint string
	Open                    bool
}

// Upload is a SARIF file that was accepted. With Errors, its processing failed.
type Upload struct {
	Ref, SHA, SARIF string
	Errors          []string
	version         string
}

type scanning struct {
	uploads []Upload
	alerts  []Alert
}

// Uploads gives the uploads, oldest first.
func (s *Server) Uploads() []Upload {
	defer s.lock()()
	return slices.Clone(s.uploads)
}

// Alerts gives the open and the closed alerts of a ref, oldest first.
func (s *Server) Alerts(ref string) []Alert {
	defer s.lock()()
	return where(s.alerts, func(a Alert) bool { return a.Ref == ref })
}

func (s *Server) scanningRoutes() map[string]handler {
	return forbidden(&s.settings.NoCodeScanning, "Code Security must be enabled for this repository to use code scanning.", map[string]handler{
		"POST /code-scanning/sarifs":     s.upload,
		"GET /code-scanning/sarifs/{id}": s.uploadStatus,
		"GET /code-scanning/analyses":    s.listAnalyses,
	})
}

func (s *scanning) upload(c call) (int, any) {
	var request struct {
		SHA   string `json:"commit_sha"`
		Ref   string
		SARIF []byte
	}
	decoder := json.NewDecoder(c.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&request)
	if err != nil || !regexp.MustCompile(`^[0-9a-f]{40} refs/(heads|tags|pull)/.+$`).MatchString(request.SHA+" "+request.Ref) {
		return refuse(http.StatusBadRequest, "Invalid request")
	}
	if len(request.SARIF) > 10<<20 {
		return refuse(http.StatusRequestEntityTooLarge, "Payload Too Large")
	}
	var text []byte
	unpacked, err := gzip.NewReader(bytes.NewReader(request.SARIF))
	if err == nil {
		text, err = io.ReadAll(unpacked)
	}
	var log sarifLog
	if err != nil || json.Unmarshal(text, &log) != nil {
		return refuse(http.StatusBadRequest, "Could not decode the SARIF content")
	}
	upload := Upload{Ref: request.Ref, SHA: request.SHA, SARIF: string(text), Errors: log.faults()}
	if len(upload.Errors) == 0 {
		for _, run := range log.Runs {
			upload.version = run.Tool.Driver.Version
			s.replaceAlerts(request.Ref, &run)
		}
	}
	s.uploads = append(s.uploads, upload)
	return http.StatusAccepted, object{"id": strconv.Itoa(len(s.uploads))}
}

// replaceAlerts closes what a run lacks. Like GitHub, it takes no notice of suppressions.
func (s *scanning) replaceAlerts(ref string, run *sarifRun) {
	known := map[Alert]int{}
	for i := range s.alerts {
		if alert := &s.alerts[i]; alert.Ref == ref && alert.Category == run.category() {
			alert.Open = false
			known[*alert] = i
		}
	}
	for _, result := range run.Results[:min(len(run.Results), 5000)] {
		alert := Alert{ref, run.category(), result.RuleID, result.Locations[0].PhysicalLocation.ArtifactLocation.URI, result.PartialFingerprints.PrimaryLocationLineHash, false}
		if _, ok := known[alert]; !ok {
			known[alert], s.alerts = len(s.alerts), append(s.alerts, alert)
		}
		s.alerts[known[alert]].Open = true
	}
}

func (s *scanning) uploadStatus(c call) (int, any) {
	id, _ := strconv.Atoi(c.PathValue("id"))
	if id < 1 || id > len(s.uploads) {
		return notFound()
	}
	if faults := s.uploads[id-1].Errors; len(faults) > 0 {
		return http.StatusOK, object{"processing_status": "failed", "errors": faults}
	}
	return http.StatusOK, object{"processing_status": "complete"}
}

func (s *scanning) listAnalyses(c call) (int, any) {
	var analyses []object
	for _, upload := range slices.Backward(s.uploads) {
		if upload.Ref == c.URL.Query().Get("ref") && len(upload.Errors) == 0 {
			analyses = append(analyses, object{"ref": upload.Ref, "commit_sha": upload.SHA, "tool": object{"version": upload.version}})
		}
	}
	if len(analyses) == 0 {
		return refuse(http.StatusNotFound, "no analysis found")
	}
	return page(c, analyses)
}
