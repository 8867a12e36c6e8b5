package claude

import "testing"

// NoRetries spares a test the SDK's waits.
func NoRetries(t *testing.T) {
	usual := retries
	retries = 0
	t.Cleanup(func() { retries = usual })
}
