paddock_test(audit paddock::engine zstd::libzstd_static)
