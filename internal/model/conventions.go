package model

// Stdlib is the package name of Go's standard library.
const Stdlib = "stdlib"

// GradleLockFolder is where, before Gradle 7, each configuration of a project has a lockfile of its own.
const GradleLockFolder = "gradle/dependency-locks"
