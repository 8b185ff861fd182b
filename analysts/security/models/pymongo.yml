# PyMongo, Motor and MongoEngine.
aliases:
  - {name: "pymongo.MongoClient.*.* motor.motor_asyncio.AsyncIOMotorClient.*.* flask_pymongo.PyMongo.db.*", type: pymongo.Collection}
sinks:
  - name: pymongo.Collection.{find,find_one,find_one_and_update,find_one_and_replace,find_one_and_delete,replace_one,update_one,update_many,delete_one,delete_many,count_documents,aggregate}
    rule: nosql-injection
    args: 0 filter
  - name: "*.{find,find_one,find_one_and_update,find_one_and_replace,find_one_and_delete,replace_one,update_one,update_many,delete_one,delete_many,count_documents,aggregate}"
    rule: nosql-injection
    args: 0 filter pipeline
    form: if-mapping
  - {name: "{pymongo.Collection,*}.distinct", rule: nosql-injection, args: 1 filter, form: if-mapping}
  - {name: "{pymongo.Collection,*}.{update_one,update_many,find_one_and_update}", rule: mass-assignment, args: 1 update, form: set}
  - {name: "{pymongo.Collection,*}.{find,find_one,count_documents}", rule: regex-injection, args: 0 filter, form: filter}
  - {name: "*.objects", rule: nosql-injection, args: __raw__}
  - {name: mongoengine.Document, rule: mass-assignment, args: "**"}
