paddock_test(network paddock::sandbox Boost::headers)
paddock_test_isolated(network)
