package usage

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
)

func java() *language {
	return &language{
		name:      "Java, Kotlin or Scala",
		sources:   []string{".java", ".kt", ".scala"},
		texts:     []string{".groovy", ".jsp", ".clj", ".factories", ".imports"},
		scan:      scanJava,
		separator: ".",
		names:     javaNames,
		selfWiring: func(name string) bool {
			return matchesAny(name, `org.springframework* io.quarkus* io.micronaut* org.hibernate* org.apache.tomcat* org.eclipse.jetty* io.undertow* org.glassfish*
				org.apache.struts* *log4j* *logback* *slf4j* commons-logging:* *jdbc* *mysql* *mariadb* *postgresql* *:h2 *hsqldb* *derby* org.webjars* xerces:* xalan:*
				*woodstox* org.bouncycastle:* *-starter* *-runtime *-impl *-provider`)
		},
		unsure: unsureOfJava,
	}
}

// javaPackages gives all the packages of well-known artifacts.
var javaPackages = sync.OnceValue(func() map[string][]string {
	return table(`com.google.guava:guava com.google.common com.google.thirdparty; com.google.code.gson:gson com.google.gson
		com.google.protobuf:protobuf-java com.google.protobuf; org.yaml:snakeyaml org.yaml.snakeyaml; org.json:json org.json; org.jsoup:jsoup org.jsoup
		com.fasterxml.jackson.core:jackson-databind com.fasterxml.jackson.databind; com.fasterxml.jackson.core:jackson-core com.fasterxml.jackson.core
		com.fasterxml.jackson.core:jackson-annotations com.fasterxml.jackson.annotation; com.alibaba:fastjson com.alibaba.fastjson
		com.thoughtworks.xstream:xstream com.thoughtworks.xstream; net.minidev:json-smart net.minidev.json; com.jayway.jsonpath:json-path com.jayway.jsonpath
		commons-io:commons-io org.apache.commons.io; commons-codec:commons-codec org.apache.commons.codec; commons-lang:commons-lang org.apache.commons.lang
		commons-collections:commons-collections org.apache.commons.collections; commons-beanutils:commons-beanutils org.apache.commons.beanutils
		commons-fileupload:commons-fileupload org.apache.commons.fileupload; commons-net:commons-net org.apache.commons.net
		commons-logging:commons-logging org.apache.commons.logging; commons-httpclient:commons-httpclient org.apache.commons.httpclient
		org.apache.commons:commons-lang3 org.apache.commons.lang3; org.apache.commons:commons-text org.apache.commons.text
		org.apache.commons:commons-compress org.apache.commons.compress; org.apache.commons:commons-collections4 org.apache.commons.collections4
		org.apache.httpcomponents:httpcore org.apache.http
		org.apache.httpcomponents:httpclient org.apache.http.client org.apache.http.conn org.apache.http.auth org.apache.http.cookie org.apache.http.impl.client org.apache.http.impl.conn org.apache.http.impl.auth org.apache.http.impl.cookie org.apache.http.impl.execchain
		org.apache.httpcomponents.client5:httpclient5 org.apache.hc.client5; com.squareup.okhttp3:okhttp okhttp3; com.squareup.okio:okio okio
		com.squareup.retrofit2:retrofit retrofit2; joda-time:joda-time org.joda.time; dom4j:dom4j org.dom4j; org.dom4j:dom4j org.dom4j
		junit:junit org.junit junit; org.junit.jupiter:junit-jupiter-api org.junit.jupiter; org.assertj:assertj-core org.assertj.core
		log4j:log4j org.apache.log4j; org.apache.logging.log4j:log4j-api org.apache.logging.log4j; org.slf4j:slf4j-api org.slf4j
		com.h2database:h2 org.h2; mysql:mysql-connector-java com.mysql; com.mysql:mysql-connector-j com.mysql; org.freemarker:freemarker freemarker
		org.hibernate:hibernate-core org.hibernate; org.hibernate.orm:hibernate-core org.hibernate; org.thymeleaf:thymeleaf org.thymeleaf
		org.apache.tomcat.embed:tomcat-embed-core org.apache.catalina org.apache.coyote org.apache.tomcat
		org.springframework:spring-core org.springframework.core org.springframework.util org.springframework.lang
		org.springframework:spring-context org.springframework.context org.springframework.stereotype org.springframework.ui org.springframework.validation org.springframework.cache org.springframework.format org.springframework.scheduling
		org.springframework:spring-web org.springframework.web org.springframework.http; org.springframework:spring-webmvc org.springframework.web.servlet
		org.springframework:spring-webflux org.springframework.web.reactive; org.springframework:spring-tx org.springframework.transaction org.springframework.dao
		org.springframework.data:spring-data-commons org.springframework.data; io.projectreactor:reactor-core reactor.core reactor.util`)
})

// javaNames guesses, outside the table, that an artifact's package is its group and the rest of its name.
func javaNames(p *model.Package) importNames {
	if known := javaPackages()[p.Name]; known != nil {
		return importNames{certain: known}
	}
	group, artifact, _ := strings.Cut(p.Name, ":")
	artifact, _, _ = strings.Cut(artifact, "_")
	parts := strings.Split(strings.ReplaceAll(group, "-", "."), ".")
	rest := slices.DeleteFunc(strings.FieldsFunc(artifact, func(r rune) bool { return r == '-' || r == '.' }), func(word string) bool {
		return slices.Contains(parts, word) || slices.Contains(parts, word+"framework") || word == "java"
	})
	group = strings.Join(parts, ".")
	names := importNames{guessed: []string{strings.Join(append(parts, rest...), "."), group + "." + strings.Join(rest, "")}}
	if len(rest) == 1 && (rest[0] == "api" || rest[0] == "core") {
		names.guessed = append(names.guessed, group+classesOnly)
	}
	return names
}

// classesOnly ends a name that covers a Java package's own classes, but not the packages below it.
const classesOnly = ".*"

func unsureOfJava(g *graph, p *model.Package) string {
	for _, framework := range []string{"org.springframework:spring-context", "io.quarkus:quarkus-core", "io.micronaut:micronaut-inject"} {
		if g.project.lists(framework) {
			return framework + " wires up what it finds on the class path"
		}
	}
	if javaPackages()[p.Name] == nil {
		return "the Java packages of " + p.Name + " are not known"
	}
	return ""
}

func scanJava(s *scanner) {
	if strings.EqualFold(path.Ext(s.file.path), ".java") {
		s.mask(dialectJava)
	} else {
		s.mask(dialectKotlin)
	}
	// Code may spell a class in full, so every dotted name counts that begins as a dependency's does.
	roots := s.file.project.family.words
	for at := indexFrom(s.code, 0, "."); at < len(s.code); at = indexFrom(s.code, at+1, ".") {
		first := wordBefore(s.code, at)
		start := at - len(first)
		name := dottedAt(s.code, start)
		at = start + len(name) - 1
		if !roots[string(first)+"."] {
			continue
		}
		switch keyword := string(wordBefore(s.code, skipSpaceBack(s.code, start))); {
		case keyword == "package":
		case peek(s.code, at+1) == '{':
			end := indexFrom(s.code, at, "}")
			for item := range bytes.SplitSeq(s.code[min(at+2, end):end], []byte(",")) {
				s.imports(string(name)+string(dottedAt(bytes.TrimSpace(item), 0)), start)
			}
			at = end
		case keyword == "import" || keyword == "static" || bytes.Count(name, []byte(".")) > 1 || peek(name, len(first)+1)-'A' < 26:
			s.imports(string(name), start)
		}
	}
	for _, literal := range s.strings {
		if first := wordAt(s.text, literal.start); peek(s.text, literal.start+len(first)) == '.' {
			s.word(dottedAt(s.text, literal.start), literal.start)
		}
	}
	for _, loader := range []string{"forName", "loadClass", "ServiceLoader"} {
		for at, end := range occurrences(s.code, loader) {
			named := peek(s.code, skipSpace(s.code, min(end+1, len(s.code)))) == '"'
			if !named && peek(s.code, end) != ';' && string(wordBefore(s.code, max(at-1, 0))) != "Charset" {
				s.blinded(at, computedName)
			}
		}
	}
}
