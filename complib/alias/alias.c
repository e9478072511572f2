/*
 * libosmcomp.so.3 and libosmcomp.so.4 have no code. Each provides its SONAME and the version node,
 * and depends on libosmcomp.so.5, where the loader finds the symbols. Unlike a symbolic link, such
 * a library satisfies a program's dependency when it is preloaded.
 */
