paddock_test(output paddock::engine)
