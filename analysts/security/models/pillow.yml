# Pillow and OpenCV.
sinks:
  - {name: "PIL.ImageMath.{eval,unsafe_eval}", rule: code-injection}
  - {name: "PIL.Image.open cv2.{imread,imwrite}", rule: path-traversal, form: path-or-file}
