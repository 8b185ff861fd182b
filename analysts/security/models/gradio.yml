# Gradio. Its controls call a function with what the visitor has entered.
aliases:
  - {name: gradio.Request, type: <request>}
sanitisers:
  # The server checks these, or makes the value itself: for an upload, the path of a temporary file.
  - name: gradio.{Number,Slider,Checkbox,CheckboxGroup,Radio,State,Image,Audio,Video}
routers:
  - name: >-
      gradio.Interface gradio.*.{click,change,input,submit,upload,select,blur,release,load}
      gradio.*.{click,change,input,submit,upload,select}.{then,success}
    inputs: 1 inputs
    kind: page-input
  - {name: "gradio.{ChatInterface,on}", kind: page-input}
