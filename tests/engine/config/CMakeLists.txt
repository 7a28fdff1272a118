paddock_test(config paddock::engine)
