package mask_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/mask"
	"sentinel/internal/repo"
	"sentinel/internal/saved"
)

const (
	generated = "q7Vd2mZx9LkP4tRw8NcB5hYs"
	// Tokens are put together here so that scanners pass over this file.
	githubToken = "ghp" + "_" + "k3Jd9sLq0PzX7vBn2MwR5tYu8HcA1eGf4DiO"
	keyLine     = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	privateKey  = "-----BEGIN " + "PRIVATE KEY-----\n" + keyLine + "\nMzEfYyjiWA4R4/M2bS1GB4t7NXp98C3SC6dVMvDuictGeurT8jNbvJZHtCSuYEvu\n-----END PRIVATE KEY-----"
)

func learned(t testing.TB, files map[string]string) *mask.Masker {
	t.Helper()
	m := mask.New()
	if _, err := m.Learn(t.Context(), repo.FromFiles(files), ""); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestHidesWhatIsBetweenTheGuillemets(t *testing.T) {
	for file, lines := range map[string][]string{
		"app.py": {
			`DATABASE_PASSWORD = "«` + generated + `»"`,
			`password: str = '«admin»'`,
			`connect(user="bob", passwd="«x1»")`,
			`app.config["SECRET_KEY"] = b'«dev»'`,
			`{"apiKey": "«plain words»", "user": "bob"}`,
			`if password == "«letmein»":`,
			`SECRET_KEY = os.environ.get("APP_KEY", "«fallback»")`,
			`x = os.getenv("DB_PASSWORD", "«fallback»")`,
			`SECRET = os.getenv("S") or "«fallback»"`,
			"SECRET_KEY = (\n    '«it\\'s-long-9»'\n)",
			`SECRET_KEY = '«django-insecure-a$b{c}%(d)s#9^k»'`,
			`headers = {"Authorization": "Bearer «` + generated + `»"}`,
			`url = "postgres://app:«app»@db/app"`,
			`url = "https://«` + generated + `»@git.example/x"`,
			`url = "amqp://u:«p@ss»@host:5672/"`,
			`use("«` + githubToken + `»")`,
			`# old: password = "«hunter2»"`,
			`run("login --x password='«hunter2»'")`,
			`smtp.login("bob", "«hunter2»")`,
			"requests.get(url, auth=(\n    user,\n    '«letmein»'))",
			`user.set_password("«s3cret»")`,
			`jwt.encode(claims, "«` + generated + `»")`,
			`PASSWORD = given if given else "«` + generated + `»"`,
			`parser.add_argument("--password", default="«` + generated + `»")`,
			`url = "https://h/x?api_key=«` + generated + `»&a=1"`,
			`dsn = "Server=s;Uid=u;Pwd=«` + generated + `»;"`,
			`run("mysql -u root «-p` + generated + `» db")`,
			"def get_password():\n    return '«" + generated + "»'",
			`digest = hash_password(given, "pbkdf2_sha256")`,
			`smtp.login(user, given)`,
			`commit = "` + generated + `"`,
			`cache_key = "user_id"`,
			`PASSWORD_FIELD = "password"`,
			`name = input("Password: ") + "!"`,
			`query = "... WHERE password='" + given + "'"`,
			`query = "... WHERE password = '%s'" % given`,
			`query = f"... WHERE password = '{given}'"`,
			`url = f"postgres://app:{password}@db/app"`,
			`fields = ["password", "email"]`,
			`connect(password=password)`,
			`password = ""`,
			`secret = config.get("auth", "client_secret_v2")`,
			`def sign(key: Ed25519PrivateKey | None):`,
		},
		".env":        {"DB_PASSWORD=«root»", "export API_TOKEN=«abc def» # why", "SECRET_KEY=${OTHER}", "PASSWORD=\nUSER=bob"},
		"compose.yml": {"  POSTGRES_PASSWORD: «postgres»", "  - DB_PASS=«x»", "  password: ${{ secrets.P }}", "  P: ${DB_PASSWORD:-«dev»}"},
		"Dockerfile":  {"ENV ADMIN_PASSWORD «s3cret»"},
		"pom.xml":     {"<password>«s3cret»</password>"},
	} {
		for _, line := range lines {
			before, rest, marked := strings.Cut(line, "«")
			value, after, _ := strings.Cut(rest, "»")
			text, want := before+value+after, line
			if marked {
				want = before + mask.Mark + after
			}
			m := learned(t, map[string]string{file: text + "\n"})
			if got := m.Mask(text); got != want {
				t.Errorf("%s: got %s, want %s", file, got, want)
			}
			if got := m.Mask(asJSON(text)); got != asJSON(want) {
				t.Errorf("%s, in JSON: got %s, want %s", file, got, asJSON(want))
			}
		}
	}
}

func asJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func TestEveryPartOfASecret(t *testing.T) {
	const shape = "SECRET_KEY = (\n  '%s'\n  '%s'\n)\nAPI_KEYS = ['%s',\n '%s']\nf(password='%s', 'not this one')\n"
	text := fmt.Sprintf(shape, "first-half-1", "second-half-2", generated, "z9"+generated[5:], "hunter2")
	if got := learned(t, map[string]string{"a.py": text}).Mask(text); got != strings.ReplaceAll(shape, "%s", mask.Mark) {
		t.Errorf("got %s", got)
	}
}

func TestCommonValuesLeaveOtherTextAlone(t *testing.T) {
	m := learned(t, map[string]string{
		"tests/test_a.py": `login(password="password"); f(secret="admin"); g(password="a"); h(password="hunter2")`,
		"compose.yml":     "POSTGRES_PASSWORD: postgres\n",
	})
	m.Add("sentinel")
	const text = `sentinel: the admin reads form["password"] from a postgres table, role == "admin"`
	if got := m.Mask(text); got != text || m.Holds(text) {
		t.Errorf("got %s", got)
	}
	if got, want := m.Mask(`login("bob", "hunter2") at postgres://sentinel:sentinel@db`), `login("bob", "[MASKED]") at postgres://sentinel:[MASKED]@db`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPasswordThatIsANameLeavesTheNameAlone(t *testing.T) {
	m := learned(t, map[string]string{"changedetection/settings.py": `DB_PASSWORD = "changedetection"; SECRET = "random"`})
	m.AddLiteral("a.py", `x = Cipher(key="`, "traversal", `"`)
	const text = "from random import randrange, changedetection; path-traversal in `changedetection`/a.py; __import__('random')"
	if got := m.Mask(text); got != text {
		t.Errorf("got %s", got)
	}
	const sites = `DB_PASSWORD = "changedetection"; SECRET = "random"; Cipher(key="traversal")`
	if got, want := m.Mask(sites), `DB_PASSWORD = "[MASKED]"; SECRET = "[MASKED]"; Cipher(key="[MASKED]")`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestStatelessInstallationToken(t *testing.T) {
	token := "ghs" + "_123456_eyJhbGciOiJFUzI1NiJ9." + strings.Repeat(generated+"-", 16) + "." + keyLine
	found := mask.Find("run.sh", "gh api --with "+token+"\n")
	if len(found) != 1 || found[0].Kind != mask.Known || found[0].Value.End-found[0].Value.Start != len(token) {
		t.Errorf("found %+v", found)
	}
}

func TestSecretIsHiddenAwayFromItsFile(t *testing.T) {
	wide := "\xff\xfe" + saved.Open([]byte("\xff\xfe")).Encode("TOKEN="+generated+"\r\n")
	m := learned(t, map[string]string{"vendor/.env": wide, "id_rsa": privateKey})
	got := m.Mask("x" + generated + "y\n+" + keyLine + "\n")
	if want := "x[MASKED]y\n+[MASKED]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !m.Holds(generated) || !m.Holds(got) {
		t.Error("Holds misses a secret or a mask")
	}
}

func TestCacheGivesTheSameAndHoldsNoSecret(t *testing.T) {
	dir := t.TempDir()
	snapshot := repo.FromFiles(map[string]string{"a.py": `KEY = "` + generated + `"`, "b.py": "pass\n"})
	cold, _ := mask.New().Learn(t.Context(), snapshot, dir)
	m := mask.New()
	warm, _ := m.Learn(t.Context(), snapshot, dir)
	if diff := cmp.Diff(cold, warm); diff != "" || !m.Holds(generated) {
		t.Errorf("the cache changed the result: %s", diff)
	}
	files := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil {
			if files++; strings.Contains(string(content), generated) {
				t.Errorf("%s holds the secret", entry.Name())
			}
			_ = os.WriteFile(path, content[:len(content)-3], 0o600)
		}
		return nil
	})
	damaged, _ := mask.New().Learn(t.Context(), snapshot, dir)
	if diff := cmp.Diff(cold, damaged); diff != "" || files != 1 {
		t.Errorf("after damage to %d cache files: %s", files, diff)
	}
}

func TestLearnFailsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := mask.New().Learn(ctx, repo.FromFiles(map[string]string{"a.py": ""}), ""); err == nil {
		t.Error("a masker that learned nothing said it was ready")
	}
}

func TestOverlappingSecrets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(n int) string {
		var out []byte
		for range n {
			out = append(out, "a1\n"[random.IntN(2+n/30)])
		}
		return string(out)
	}
	for range 300 {
		secrets := []string{word(8), word(9), word(12), "MASKED"}
		m, text := mask.New(secrets...), word(50)+secrets[1]+secrets[0]+word(50)
		got := m.Mask(text)
		if strings.Contains(got, secrets[0]) || strings.Contains(got, secrets[1]) || m.Mask(got) != got ||
			strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatalf("secrets %q in %q gave %q", secrets, text, got)
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, seed := range []string{`password = "abc"`, "a://b:c@d", "ENV PASSWORD x", privateKey, `secret="]x["`, "token: " + githubToken} {
		f.Add(seed)
	}
	f.Fuzz(checkMasking)
}

func checkMasking(t *testing.T, text string) {
	m := learned(t, map[string]string{"a.py": text, "a.yml": text})
	if got := m.Mask(text); m.Mask(got) != got || strings.Count(got, "\n") != strings.Count(text, "\n") {
		t.Fatalf("masking %q gave %q", text, got)
	}
}

func TestJumbledAssignments(t *testing.T) {
	parts := []string{"password", "KEY", "=", ": ", `"`, "'", `\`, "(", "[", "\n", " ", "x", "://", "@", ":", "Bearer ", "${", "ENV ", mask.Mark, generated, "é"}
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		text := "password"
		for range random.IntN(14) {
			text += parts[random.IntN(len(parts))]
		}
		checkMasking(t, text)
	}
}
