package lockfiles

import "testing"

var gradleProject = files{
	"build.gradle":     "allprojects { version = '1' }\n",
	"app/build.gradle": "dependencies {\n  implementation 'org.example:leaky:1.1.0'\n  testImplementation group: 'org.example', name: 'check'\n}\n",
	"app/gradle.lockfile": `# This is a Gradle generated file for dependency locking.
org.example:check:2.0=integrationTestRuntimeClasspath,spotbugs
org.example:leaky:1.0.0=testRuntimeClasspath
org.example:leaky:1.1.0=runtimeClasspath,testRuntimeClasspath
org.example:under:3.0=releaseRuntimeClasspath
empty=annotationProcessor
`,
}

func TestFieldCase20GradleScopes(t *testing.T) {
	expect(t, gradleProject,
		"app/gradle.lockfile:2 org.example:check@2.0 dev direct",
		"app/gradle.lockfile:3 org.example:leaky@1.0.0 dev direct",
		"app/gradle.lockfile:4 org.example:leaky@1.1.0 prod direct",
		"app/gradle.lockfile:5 org.example:under@3.0 prod",
	)
	expectDamageIsNamed(t, gradleProject, "app/gradle.lockfile")
}

func TestGradleLockPerConfiguration(t *testing.T) {
	expect(t, files{"build.gradle.kts": "dependencies {}", "gradle/dependency-locks/runtimeClasspath.lockfile": "org.example:leaky:1.0.0\n"},
		"gradle/dependency-locks/runtimeClasspath.lockfile:1 org.example:leaky@1.0.0 prod")
}

func TestGradleBuildAloneIsAProblem(t *testing.T) {
	expect(t, files{"build.gradle": "dependencies {}"},
		"problem build.gradle: not scanned: it has no gradle.lockfile; add `dependencyLocking { lockAllConfigurations() }` to it and commit the result of `gradle dependencies --write-locks`")
}

func FuzzGradleLock(f *testing.F) { fuzzFile(f, gradleProject, "app/gradle.lockfile") }
