# The standard library's archives and compressed files, and the packages that copy their interface.
kinds:
  - name: archive-member
    like: untrusted
    data: An archive's member
    doubt: The members' names may have been checked before, in a way that was not understood.
    rules: path-traversal command-injection
aliases:
  - {name: tarfile.TarFile.open, type: tarfile.open}
  - {name: "{pyzipper.AESZipFile,rarfile.RarFile,py7zr.SevenZipFile}", type: zipfile.ZipFile}
returns:
  - {name: tarfile.open, type: tarfile.TarFile}
sources:
  - name: >-
      tarfile.open tarfile.TarFile.{getmembers,getnames,next} zipfile.ZipFile.{namelist,infolist,filelist,getnames}
      *.{namelist,infolist,archived_files}
    kind: archive-member
sinks:
  - name: "{bz2,gzip,lzma,tarfile}.open bz2.BZ2File gzip.GzipFile tarfile.TarFile zipfile.ZipFile"
    rule: path-traversal
    args: 0 name filename file
    form: path-or-file
  - {name: "zipfile.ZipFile.write tarfile.TarFile.add", rule: path-traversal, args: 0 filename name}
  - {name: shutil.make_archive, rule: path-traversal, args: 0 2 base_name root_dir}
  - {name: "{tarfile.TarFile,zipfile.ZipFile}.extractall shutil.unpack_archive", rule: path-traversal, args: path extract_dir}
  - {name: "tarfile.TarFile.{extractall,extract}", rule: archive-extraction, args: self}
  - {name: "*.{extractall,extract}", rule: archive-extraction, args: self, form: if-tar}
  - {name: shutil.unpack_archive, rule: archive-extraction, args: 0 filename}
propagators:
  - {name: "{zlib,gzip,bz2,lzma,brotli,zstandard,lz4.frame,snappy}.decompress {bz2,gzip,lzma,tarfile}.open bz2.BZ2File gzip.GzipFile tarfile.TarFile zipfile.ZipFile"}
