package dependencies

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/project"
)

// modules holds the first one, two and three parts of each imported name, in lower case and joined by hyphens.
type modules map[string]bool

func importedBy(p *project.Project) modules {
	all := modules{}
	for _, module := range p.Index.Modules() {
		for _, i := range module.Imports() {
			parts := strings.Split(strings.ReplaceAll(strings.ToLower(i.Target()), "_", "-"), ".")
			for n := range min(len(parts), 3) {
				all[strings.Join(parts[:n+1], "-")] = true
			}
		}
	}
	return all
}

// include guesses a distribution's module from its name, since it is not installed.
func (m modules) include(distribution string) bool {
	guesses := []string{distribution, cmp.Or(irregular(distribution), distribution)}
	for _, prefix := range []string{"python-", "python3-", "py-", "py", "django-", "apache-"} {
		guesses = append(guesses, strings.TrimPrefix(distribution, prefix))
	}
	for _, suffix := range []string{"-binary", "-python", "-py", "py", "-cpu", "-gpu"} {
		guesses = append(guesses, strings.TrimSuffix(distribution, suffix))
	}
	return slices.ContainsFunc(guesses, func(guess string) bool { return m[guess] })
}

func irregular(distribution string) string {
	return map[string]string{
		"attrs": "attr", "beautifulsoup4": "bs4", "biopython": "bio", "django-cors-headers": "corsheaders",
		"django-filter": "django-filters", "djangorestframework": "rest-framework",
		"djangorestframework-simplejwt": "rest-framework-simplejwt", "dnspython": "dns", "gitpython": "git",
		"grpcio": "grpc", "mysql-connector-python": "mysql-connector", "mysqlclient": "mysqldb",
		"opencv-contrib-python": "cv2", "opencv-python": "cv2", "opencv-python-headless": "cv2", "pillow": "pil",
		"protobuf": "google-protobuf", "pycryptodome": "crypto", "pycryptodomex": "cryptodome", "pygithub": "github",
		"pymupdf": "fitz", "scikit-image": "skimage", "scikit-learn": "sklearn", "websocket-client": "websocket",
	}[distribution]
}
