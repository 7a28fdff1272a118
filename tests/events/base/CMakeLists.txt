paddock_test(base)
