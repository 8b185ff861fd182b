# Formats that can name functions to call: pickle, and the packages that extend or wrap it.
aliases:
  - {name: "cPickle _pickle pickle5 six.moves.cPickle ray.cloudpickle", type: pickle}
sinks:
  - name: >-
      {pickle,dill,cloudpickle,marshal,compress_pickle}.{load,loads} {pickle,dill}.Unpickler dill.load_{session,module}
      jsonpickle.{decode,loads,unpickler.decode} shelve.open {joblib,sklearn.externals.joblib}.load srsly.{pickle_loads,read_pickle}
      multiprocessing.reduction.ForkingPickler.loads
    rule: unsafe-deserialization
    args: 0 file filename
