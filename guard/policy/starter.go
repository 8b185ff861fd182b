package policy

import "fmt"

// File is a file to write.
type File struct {
	Name    string
	Content []byte
}

const starterConfig = `# Every key is described in docs/guard.md.
engine: %s
%s
port: 4000
# model: gpt-5.4-mini                # for judges; by default a cheap one whose API key is set
# base_url: http://127.0.0.1:8000/v1 # a provider of your own

tracing:
  type: none # none, console, otlp or langfuse
`

const starterRails = `# A NeMo Guardrails configuration. These rails need no model.
rails:
  config:
    regex_detection:
      input:
        case_insensitive: true
        patterns: ["ignore (all )?(previous|prior) instructions"]
      output:
        patterns: ["-----BEGIN [A-Z ]*PRIVATE KEY"]
  input:
    flows: [regex check input]
  output:
    flows: [regex check output]
`

// Starter returns the files of a new project. With no engine, the library's policy decides.
func Starter(engine, library string) ([]File, error) {
	config := func(body string) File { return File{"osentinel.yaml", fmt.Appendf(nil, starterConfig, engine, body)} }
	rules, _ := FromLibrary("assistant")
	workflow, _ := FromLibrary("support")
	if library != "" {
		loaded, err := Load(libraryPrefix+library, nil)
		if err != nil {
			return nil, err
		}
		if engine == "" {
			engine = loaded.Type
		}
		if content, _ := FromLibrary(library); engine == NeMo || engine != Composite && (engine == Judge) != (loaded.Type == Judge) {
			return nil, fmt.Errorf("%s is a policy for the %s engine: leave out --engine", library, loaded.Type)
		} else if loaded.Type == Judge {
			rules = content
		} else {
			workflow = content
		}
	}
	switch engine {
	case "", Judge:
		engine = Judge
		return []File{config("policy: ./policy.yaml\njudge:\n  mode: balanced # safe, balanced or aggressive\n  sync: false # true judges each reply before it is delivered"), {"policy.yaml", rules}}, nil
	case FSM, LLM:
		return []File{config("policy: ./policy.yaml"), {"policy.yaml", workflow}}, nil
	case NeMo:
		return []File{config("policy: ./rails"), {"rails/config.yml", []byte(starterRails)}}, nil
	case Composite:
		engines := "engines:\n  - {type: judge, policy: ./policy.yaml}\n  - {type: fsm, policy: ./workflow.yaml}"
		return []File{config(engines), {"policy.yaml", rules}, {"workflow.yaml", workflow}}, nil
	}
	return nil, fmt.Errorf("%.40q is not an engine: use judge, fsm, llm, nemo or composite", engine)
}
