paddock_test(decide paddock::engine)
