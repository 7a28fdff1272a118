paddock_test(model paddock::engine)
