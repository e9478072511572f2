pkg_check_modules(IBUMAD IMPORTED_TARGET libibumad)
understudy_require(IBUMAD_FOUND "the pkg-config module libibumad")
