# Pillow, OpenCV and the other packages for pictures and sound.
sinks:
  - {name: "PIL.ImageMath.{eval,unsafe_eval}", rule: code-injection}
  - {name: "cv2.imwrite imageio.{imwrite,mimsave} {soundfile,scipy.io.wavfile}.write torchaudio.save", rule: path-traversal, form: path-or-file}
  - {name: PIL.Image.open cv2.imread, rule: path-traversal, form: path-or-file, doubt: Only an image can be read in this way.}
