paddock_test(mask paddock::events)
target_compile_definitions(mask_test PRIVATE
  PADDOCK_MASK_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
