// Package pebblelog sends Pebble's messages to a logr.Logger.
package pebblelog

import (
	"fmt"

	"github.com/go-logr/logr"
)

// Logger is a pebble.Logger.
type Logger struct{ Log logr.Logger }

// Infof logs at the debug level.
func (l Logger) Infof(format string, args ...any) { l.Log.V(1).Info(fmt.Sprintf(format, args...)) }

// Errorf logs an error.
func (l Logger) Errorf(format string, args ...any) { l.Log.Error(fmt.Errorf(format, args...), "store") }

// Fatalf must not return: Pebble calls it when going on could lose data.
func (l Logger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
