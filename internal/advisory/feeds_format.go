package advisory

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/csv"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

var errFeedTooLarge = errors.New("larger than the limit of 64 MB")

func parseKEV(body io.Reader) (date string, rows []uint64, err error) {
	var catalogue struct {
		Released        string `json:"dateReleased"`
		Vulnerabilities []struct {
			CVE string `json:"cveID"`
		} `json:"vulnerabilities"`
	}
	if err := json.UnmarshalRead(body, &catalogue); err != nil {
		return "", nil, err
	}
	for _, entry := range catalogue.Vulnerabilities {
		if key, ok := cveKey(entry.CVE); ok {
			rows = append(rows, key)
		}
	}
	date, err = dayOf(catalogue.Released)
	return date, rows, err
}

func parseEPSS(body io.Reader) (date string, rows []uint64, err error) {
	text, err := gzip.NewReader(body)
	if err != nil {
		return "", nil, err
	}
	limited := &io.LimitedReader{R: text, N: maxFeedSize}
	records := csv.NewReader(limited)
	records.FieldsPerRecord, records.ReuseRecord = -1, true
	for {
		record, err := records.Read()
		switch {
		case limited.N == 0:
			return "", nil, errFeedTooLarge
		case errors.Is(err, io.EOF):
			date, err = dayOf(date)
			return date, rows, err
		case err != nil:
			return "", nil, err
		case len(record) < 2:
			continue
		}
		if stamp, ok := strings.CutPrefix(record[1], "score_date:"); ok {
			date = stamp
		} else if key, ok := cveKey(record[0]); ok {
			chance, err := strconv.ParseFloat(record[1], 64)
			if err != nil || math.IsNaN(chance) || chance < 0 || chance > 1 {
				return "", nil, fmt.Errorf("%s has no score from 0 to 1", record[0])
			}
			rows = append(rows, key|uint64(math.Round(chance*valueScale)))
		}
	}
}

// dayOf gives the day that a time stamp starts with. The feeds spell the rest in several ways.
func dayOf(stamp string) (string, error) {
	day, _, _ := strings.Cut(stamp, "T")
	if _, err := time.Parse(time.DateOnly, day); err != nil {
		return "", errors.New("it has no date")
	}
	return day, nil
}

// cveTable is searched as it lies in the cache, so that a scan parses nothing. It is a sorted list of
// 64-bit rows, each a CVE id's year and number followed by a value from 0 to 1 in millionths.
type cveTable []byte

const (
	rowSize                         = 8
	yearBits, numberBits, valueBits = 14, 30, 20
	valueScale                      = 1e6
)

func newCVETable(rows []uint64) cveTable {
	slices.Sort(rows)
	table := make(cveTable, 0, rowSize*len(rows))
	for _, row := range rows {
		table = binary.BigEndian.AppendUint64(table, row)
	}
	return table
}

func (t cveTable) lookup(id string) (value float64, listed bool) {
	key, ok := cveKey(id)
	if !ok {
		return 0, false
	}
	row := func(i int) uint64 { return binary.BigEndian.Uint64(t[i*rowSize:]) }
	at, listed := sort.Find(len(t)/rowSize, func(i int) int { return int(key>>valueBits) - int(row(i)>>valueBits) })
	if !listed {
		return 0, false
	}
	return float64(row(at)-key) / valueScale, true
}

// cveKey gives the row of a CVE id with the value 0.
func cveKey(id string) (uint64, bool) {
	rest, isCVE := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(id)), "CVE-")
	yearText, numberText, _ := strings.Cut(rest, "-")
	year, yearErr := strconv.ParseUint(yearText, 10, yearBits)
	number, numberErr := strconv.ParseUint(numberText, 10, numberBits)
	return (year<<numberBits | number) << valueBits, isCVE && yearErr == nil && numberErr == nil
}

// AnyCVE reports whether a feed could say anything about the findings.
func AnyCVE(findings []model.Finding) bool {
	return slices.ContainsFunc(findings, func(f model.Finding) bool {
		return slices.ContainsFunc(f.IDs(), func(id string) bool { _, ok := cveKey(id); return ok })
	})
}
