# Streamlit, Dash, Chainlit and NiceGUI.
aliases:
  - {name: streamlit.sidebar, type: streamlit}
sources:
  - {name: "streamlit.{text_input,text_area,chat_input,query_params,experimental_get_query_params,data_editor}", kind: page-input}
  - {name: "*.{text_input,text_area,chat_input}", kind: page-input} # of a column, a tab or a form
  - {name: "{streamlit,*}.file_uploader", kind: page-input, upload: true, in: file}
sinks:
  - {name: "streamlit.components.v1.html", rule: xss, args: 0 html, form: markup}
routers:
  - {name: "dash.{,Dash.}callback chainlit.{on_message,action_callback,on_settings_update} nicegui.ui.page", kind: page-input}
