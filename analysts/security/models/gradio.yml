# Gradio. Its controls call a function with what the visitor has entered.
aliases:
  - {name: gradio.Request, type: <request>}
  - {name: "gradio.{File,Files,UploadButton}", type: <file-control>}
  - {name: gradio.Dropdown, type: <choice-control>}
sanitisers:
  # The server checks these, or makes the value itself.
  - name: gradio.{Number,Slider,Checkbox,CheckboxGroup,Radio,State,Image,Audio,Video}
routers:
  - name: >-
      gradio.Interface gradio.*.{click,change,input,submit,select,blur,load}{,.then,.success} <{file,choice}-control>.{change,input,upload,select}{,.then}
      gradio.{Number,Slider,Checkbox,CheckboxGroup,Radio,Image,Audio,Video}.{change,input,upload,release} *.{click,change}
    inputs: 1 inputs
    kind: page-input
  - {name: "gradio.{ChatInterface,on}", kind: page-input}
