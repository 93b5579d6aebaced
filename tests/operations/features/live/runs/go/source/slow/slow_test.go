package slow

import (
	"time"
	"testing"
)

func TestQuick(t *testing.T) {}

func TestHangs(t *testing.T) {
	t.Run("first", func(t *testing.T) {})
	t.Run("second", func(t *testing.T) { time.Sleep(time.Hour) })
}

func TestNeverReached(t *testing.T) {}
