paddock_test(compat paddock::engine)
