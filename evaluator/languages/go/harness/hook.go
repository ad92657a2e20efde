// Package hook sends what the testing package reports to a signed report (see reports.py).
//
// Every package of a solution imports it, so it has taken the key before their code runs.
package hook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unsafe"
)

type report struct {
	sync.Mutex
	file   *os.File
	key    []byte
	number int
}

var signed report

func init() {
	signed.key, _ = os.ReadFile(os.Getenv("EVALUATOR_KEY"))
	os.Remove(os.Getenv("EVALUATOR_KEY"))
	signed.file, _ = os.OpenFile(os.Getenv("EVALUATOR_REPORT"), os.O_WRONLY|os.O_APPEND, 0)
}

// Start is the first test. All tests share one printer, whose writer has no public setter.
func Start(t *testing.T) {
	// A test may start this program again, which then has no key.
	if signed.key != nil {
		writer := reflect.ValueOf(t).Elem().FieldByName("chatty").Elem().FieldByName("w")
		reflect.NewAt(writer.Type(), unsafe.Pointer(writer.UnsafeAddr())).Elem().Set(reflect.ValueOf(&signed))
	}
}

// Finish is the last example. Examples report on standard output, where a solution can print too,
// so their results count only if the program got this far.
func Finish() {
	if signed.key != nil {
		signed.Write([]byte("\x16=== FINISHED\n"))
	}
}

// canFail is false if the machine code that fails a test has been overwritten.
func canFail() bool {
	var planted testing.T
	planted.Fail()
	return planted.Failed() && !reflect.DeepEqual(1, 2)
}

// Write makes one record of the text, with a NUL for each line end.
func (r *report) Write(text []byte) (int, error) {
	if !canFail() {
		text = append(text, "\x16=== DISARMED\n"...)
	}
	r.Lock()
	defer r.Unlock()
	record := strconv.Itoa(r.number) + " " + strings.NewReplacer("\x00", " ", "\n", "\x00").Replace(string(text))
	r.number++
	signature := hmac.New(sha256.New, r.key)
	signature.Write([]byte(record))
	_, err := r.file.WriteString(hex.EncodeToString(signature.Sum(nil)) + " " + record + "\n")
	return len(text), err
}
