paddock_test(dispatch paddock::sandbox)
