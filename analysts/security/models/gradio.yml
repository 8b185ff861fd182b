# Gradio. Its components call a function with what the visitor has entered.
aliases:
  - {name: gradio.Request, type: <request>}
routers:
  - name: >-
      gradio.{Interface,ChatInterface,on} gradio.*.{click,change,input,submit,upload,select,blur,release,load}
      gradio.*.{click,change,input,submit,upload,select}.{then,success}
    kind: page-input
