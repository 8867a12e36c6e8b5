// The gateway sends each visitor to the storefront in their language.
package main

import (
	"log"
	"net/http"

	"golang.org/x/text/language"
	"gopkg.in/yaml.v2"
)

var (
	storefronts = []string{"/en/", "/de/"}
	languages   = language.NewMatcher([]language.Tag{language.English, language.German})
)

func route(w http.ResponseWriter, r *http.Request) {
	wanted, _, err := language.ParseAcceptLanguage(r.Header.Get("Accept-Language"))
	if err != nil {
		http.Error(w, "bad Accept-Language header", http.StatusBadRequest)
		return
	}
	_, best, _ := languages.Match(wanted...)
	http.Redirect(w, r, storefronts[best], http.StatusFound)
}

func status(w http.ResponseWriter, _ *http.Request) {
	text, err := yaml.Marshal(map[string][]string{"storefronts": storefronts})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Write(text)
}

func main() {
	http.HandleFunc("/{$}", route)
	http.HandleFunc("/status", status)
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
