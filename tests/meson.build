check_dep = dependency('check', required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

# Unit tests link the static library, so that they can reach its insides.
internal_dep = declare_dependency(dependencies: dwt_static_dep, include_directories: private_includes)

subdir('support')
subdir('simt')
subdir('unit')
subdir('cli')
subdir('interop')
subdir('fuzz')
subdir('package')
subdir('bench')
