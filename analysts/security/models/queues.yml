# Consumers of RabbitMQ, Kafka, MQTT, NATS, SQS and Pub/Sub.
sources:
  - name: >-
      {kafka.KafkaConsumer,aiokafka.AIOKafkaConsumer} confluent_kafka.Consumer.{poll,consume} *.{basic_get,receive_message,receive_messages}
    kind: message
routers:
  - {name: "nats.connect.subscribe google.cloud.pubsub_v1.SubscriberClient.subscribe faust.App.agent", kind: message}
signatures:
  - {function: .*, parameters: '_?ch(an|annel)?,\w+,_?(prop|header)\w*,body', types: [<channel>, <method>, <properties>], kind: message} # Pika
  - {function: .*, parameters: '_?(mqtt)?_?c(lient)?,_?user_?data,(msg|message)', types: [<client>, <userdata>], kind: message} # Paho
