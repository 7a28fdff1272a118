paddock_test(backends paddock::sandbox)
