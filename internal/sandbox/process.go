package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	maxStdout = 128 << 20
	maxStderr = 64 << 10
)

// Command is a program and its fixed arguments. No shell is involved.
type Command struct {
	// Program is a name on PATH.
	Program string
	Args    []string
	// Env adds NAME=VALUE pairs to the allow-listed environment.
	Env   []string
	Stdin []byte
	// Dir replaces the scratch folder as the working folder.
	Dir string
	// Reads lists hidden files and folders, such as the checkout's, that the program may read after all.
	Reads []string
}

// Output is what a program that ran to its end left.
type Output struct {
	Stdout []byte
	// Stderr is the end of the error stream.
	Stderr   []byte
	ExitCode int
}

// Complaint is the gist of the error stream, for a message.
func (o Output) Complaint() string {
	const limit = 400
	text := strings.Join(strings.Fields(string(o.Stderr)), " ")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return cmp.Or(text, fmt.Sprintf("exit code %d", o.ExitCode))
}

// Run runs a program until it exits or ctx ends, and then ends all that it started.
// A non-zero exit is no error: audit tools use it for findings.
func (s *Scratch) Run(ctx context.Context, command Command) (Output, error) {
	path, err := s.launcher.Find(command.Program)
	if err != nil {
		return Output{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := boundedBuffer{overflow: func() { stop(fmt.Errorf("it wrote more than %d MB", maxStdout>>20)) }}
	var stderr tailBuffer

	process := exec.CommandContext(ctx, path, command.Args...)
	process.Dir = cmp.Or(command.Dir, s.Dir)
	process.Env = append(s.environment(), command.Env...)
	process.Stdin, process.Stdout, process.Stderr = bytes.NewReader(command.Stdin), &stdout, &stderr
	// A session of its own is also a process group, and has no terminal to prompt on.
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: account()}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	process.WaitDelay = time.Second

	run, release, err := s.watched(process)
	if err != nil {
		return Output{}, fmt.Errorf("%s could not start: %w", command.Program, err)
	}
	defer release()
	err = runConfined(process, run, s.access(command))
	if process.Process != nil {
		_ = process.Cancel() // Nothing is left to end after a well-behaved program.
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Output{Stderr: stderr.data}, fmt.Errorf("%s ran out of time: %w", command.Program, ctx.Err())
	case ctx.Err() != nil:
		return Output{}, fmt.Errorf("%s was stopped: %w", command.Program, context.Cause(ctx))
	case process.ProcessState == nil:
		return Output{}, fmt.Errorf("%s could not start: %w", command.Program, Cause(err))
	case !process.ProcessState.Exited():
		return Output{Stderr: stderr.data}, fmt.Errorf("%s ended with %s", command.Program, process.ProcessState)
	}
	return Output{stdout.data, stderr.data, process.ProcessState.ExitCode()}, nil
}

// environment holds what programs need to find themselves and the network, and no more.
func (s *Scratch) environment() []string {
	env := []string{
		"PATH=" + strings.Join(s.launcher.searchPath(), string(filepath.ListSeparator)),
		"HOME=" + s.Home, "TMPDIR=" + s.temp(), "LANG=C.UTF-8", "NO_COLOR=1", "CI=true",
	}
	for _, name := range []string{
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "CARGO_HTTP_CAINFO",
		"GOROOT", "JAVA_HOME", "PYENV_VERSION", "RUSTUP_TOOLCHAIN",
	} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	// Node.js alone does not read SSL_CERT_FILE.
	if bundle := cmp.Or(os.Getenv("NODE_EXTRA_CA_CERTS"), os.Getenv("SSL_CERT_FILE")); bundle != "" {
		env = append(env, "NODE_EXTRA_CA_CERTS="+bundle)
	}
	// Version managers and `pip install --user` find the real programs through the real home.
	for _, setting := range [][2]string{
		{"RUSTUP_HOME", ".rustup"}, {"VOLTA_HOME", ".volta"}, {"ASDF_DATA_DIR", ".asdf"}, {"PYTHONUSERBASE", ".local"},
	} {
		dir := cmp.Or(os.Getenv(setting[0]), filepath.Join(os.Getenv("HOME"), setting[1]))
		if _, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) && !s.launcher.inCheckout(dir) {
			env = append(env, setting[0]+"="+dir)
		}
	}
	return env
}

// access is what a child may touch, where the kernel can enforce it.
type access struct {
	// hidden cannot be read, apart from what lies in reads or writes.
	hidden, reads, writes []string
}

func (s *Scratch) access(command Command) access {
	// Workflows keep the job's token and the files that steer later steps in these places.
	hidden := append([]string{s.launcher.Checkout, os.Getenv("RUNNER_TEMP"), "/github"}, s.launcher.Hidden...)
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		for _, name := range []string{
			".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config", ".netrc", ".git-credentials", ".npmrc", ".pypirc",
			".m2/settings.xml", ".cargo/credentials", ".cargo/credentials.toml", ".claude", ".anthropic",
		} {
			hidden = append(hidden, filepath.Join(home, name))
		}
	}
	s.launcher.mu.Lock()
	defer s.launcher.mu.Unlock()
	return access{hidden, command.Reads, slices.Concat(s.launcher.caches, []string{s.top, os.DevNull, "/dev/shm"})}
}

type boundedBuffer struct {
	data     []byte
	overflow func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxStdout {
		b.overflow()
	} else {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}

type tailBuffer struct{ data []byte }

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p...)
	b.data = b.data[max(len(b.data)-maxStderr, 0):]
	return len(p), nil
}
