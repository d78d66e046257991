check_dep = dependency('check', required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

# Unit tests link the static library, so that they can reach its insides.
internal_dep = declare_dependency(dependencies: dwt_static_dep, include_directories: private_includes)

# A test may take ten minutes, as one under a sanitizer on a busy machine can.
add_test_setup('patient', timeout_multiplier: 20, is_default: true)

subdir('support')
subdir('simt')
subdir('unit')
subdir('cli')
subdir('interop')
subdir('openjp2')
subdir('fuzz')
subdir('package')
subdir('bench')
