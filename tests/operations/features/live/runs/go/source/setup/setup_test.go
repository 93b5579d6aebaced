package setup

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) { println("no database"); os.Exit(1) }

func TestQuery(t *testing.T) {}
