paddock_test(files paddock::engine)
