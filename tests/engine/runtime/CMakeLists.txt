paddock_test(runtime paddock::engine)
