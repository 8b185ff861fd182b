package serverstest

import (
	"fmt"
	"os/exec"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/toolchain"
)

func TestMySQLTakesOnlyItsPassword(t *testing.T) {
	bin, err := toolchain.New(config.Default().Tools, false).Env(t.Context(), "pymysql", "pymysql==1.1.2", "cryptography")
	if err != nil {
		t.Fatal(err)
	}
	s := MySQL(t)
	const ask = `import sys, pymysql
c = pymysql.connect(host="127.0.0.1", port=int(sys.argv[1]), user="root", password=sys.argv[2], database="test").cursor()
c.execute("select 6 * 7"); print(c.fetchone()[0], end="")`
	for password, want := range map[string]string{s.Password: "42", "": ""} {
		if got, err := exec.Command(bin+"/python", "-c", ask, fmt.Sprint(s.Port), password).Output(); string(got) != want {
			t.Errorf("with the password %q: got %q (%v), want %q", password, got, err, want)
		}
	}
}
