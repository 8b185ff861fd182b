# Loaders of trained models that can run the model's own code: Keras, Hugging Face, MLflow, skops and Hydra.
kinds:
  - {name: hub-file, like: untrusted, data: A file from a model hub, rules: unsafe-deserialization}
sources:
  - {name: "huggingface_hub.{hf_hub_download,snapshot_download,cached_download} transformers.utils.{,hub.}cached_file", kind: hub-file}
sinks:
  - name: >-
      {keras,tensorflow.keras}.{models,saving}.load_model {keras,tensorflow.keras}.models.model_from_yaml
      mlflow.{pyfunc,sklearn,pytorch}.load_model
    rule: unsafe-deserialization
    args: 0 filepath model_uri
  - {name: "*.from_pretrained datasets.load_dataset sentence_transformers.SentenceTransformer", rule: code-injection, if: trust_remote_code, form: module}
  - {name: "*.load_local", rule: unsafe-deserialization, args: 0 folder_path, if: allow_dangerous_deserialization}
  - {name: "hydra.utils.{instantiate,call}", rule: code-injection, form: module}
