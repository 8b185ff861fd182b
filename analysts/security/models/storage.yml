# Object stores: S3, Google Cloud Storage, Azure and fsspec. Whoever can write to a bucket chooses its keys, which may hold "..".
sources:
  - {name: "*.{list_objects,list_objects_v2,list_blobs} boto3.{client.get_paginator.paginate,resource.Bucket.objects}", kind: response}
sinks:
  - {name: "fsspec.{open,open_files} smart_open.open", rule: path-traversal, args: 0 urlpath uri}
  - {name: "*.{download_to_filename,upload_from_filename}", rule: path-traversal, args: 0 filename}
  - {name: "{boto3.client,*}.download_file", rule: path-traversal, args: 2 Filename}
