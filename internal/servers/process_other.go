//go:build !linux

package servers

import (
	"errors"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

func showOnly([]string) error { return errors.ErrUnsupported }
