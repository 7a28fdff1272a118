paddock_test(limits paddock::sandbox Boost::headers)
