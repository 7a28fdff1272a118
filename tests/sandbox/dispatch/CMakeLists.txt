paddock_test(dispatch paddock::sandbox)
paddock_test_isolated(dispatch)
