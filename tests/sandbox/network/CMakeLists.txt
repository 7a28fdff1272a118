paddock_test(network paddock::sandbox Boost::headers)
