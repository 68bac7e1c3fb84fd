//! CEL as kube-apiserver 1.34 compiles, evaluates and costs it.
